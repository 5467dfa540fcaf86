"""One async interface to models, behind the journal."""
