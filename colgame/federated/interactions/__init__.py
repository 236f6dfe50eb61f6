"""OptInter: for each pair of columns, memorise it, factorise it or ignore it."""
