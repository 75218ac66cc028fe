// Forced into every source file, as a vendor's configuration is.
#ifndef BOARD
#error "the target's definitions are missing"
#endif
