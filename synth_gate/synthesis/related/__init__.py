"""From a model of tokens to whole tables: parents, then children given them, keys and rules."""
