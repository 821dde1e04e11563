"""Every sentence and page layout that derive shows."""
