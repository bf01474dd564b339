"""Tables, workbooks and zips, as users save and open them."""
