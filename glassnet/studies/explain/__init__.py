"""Everything that the explain stage computes for one of a study's networks."""
