from multiref_compass.cli import main

main()
