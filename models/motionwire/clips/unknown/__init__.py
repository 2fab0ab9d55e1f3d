"""Tell a clip of a known class from unknown motion, and from a broken sensor's."""
