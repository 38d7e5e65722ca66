"""What was learned, as plain data: operators, their conditions and their actions."""
