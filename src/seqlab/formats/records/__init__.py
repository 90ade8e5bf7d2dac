"""JSON records: those of seqlab, and those that annotation tools and recognisers export."""
