"""`compare`, `gate` and `power`: is a candidate no worse than a baseline?"""
