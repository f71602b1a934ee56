#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

// glibc hands an update's memory back to the system, and the next update then waits for every page to be cleared.
void keep_freed_memory(void) {
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 32 << 20);  // the most that it allows
    mallopt(M_TRIM_THRESHOLD, 0x7fffffff);
#endif
}
