"""The experiments of the advice paper, under the protocol of its section 4.2."""
