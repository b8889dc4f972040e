# Left to itself, Django puts thousands of rows in one statement, which takes 100 MB to run.
ROWS_IN_AN_INSERT = 100
