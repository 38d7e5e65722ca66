"""The air-combat mission: start up, take off, patrol a racetrack, intercept an enemy and resume the patrol."""
