"""Chat models, behind one small class with one retry policy."""
