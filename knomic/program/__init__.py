"""An agent as a program: its terms and statements, its text, and the plain form that targets use."""
