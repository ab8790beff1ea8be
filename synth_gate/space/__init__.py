"""Tables as numbers: encoding, bins, the distance and the neighbour search."""
