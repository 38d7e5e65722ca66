"""Soar rule files, read without running them: parsed, analysed, compared and described."""
