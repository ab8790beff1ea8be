"""Referential integrity: do the keys hold, and do families keep their shape?"""
