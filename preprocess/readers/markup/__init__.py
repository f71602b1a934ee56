"""The formats that are XML or SGML."""
