"""The Competitive Production System: matching, bidding and credit, compiled, on plans held in arrays."""
