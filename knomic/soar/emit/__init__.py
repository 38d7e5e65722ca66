"""Knowledge as Soar productions."""
