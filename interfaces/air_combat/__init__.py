"""The air-combat mission: take off, patrol a racetrack, intercept an enemy and resume the patrol."""
