"""What the model knows of a reading. A feature's name is its key in weights.json, so fit again after changing one."""
