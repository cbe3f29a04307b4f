"""`probe --search`: climbs towards the recipe that raises each metric most."""
