"""The advice compiler: from advice, facts and nonop rules to operational rules."""
