"""The stages of demonstrations that have no annotation."""
