"""Job feeds, translated to job records. Only the parts named in these modules are read, so no contact is stored."""
