"""Learning what a person meant, from demonstrations with sticks and keys."""
