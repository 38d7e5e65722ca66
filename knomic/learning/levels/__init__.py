"""From the reasons for switches to each level's endings and selections."""
