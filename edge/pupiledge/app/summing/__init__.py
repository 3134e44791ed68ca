"""What `summary` and `bids` share: finding the sittings, and their trials and areas."""
