#include <stddef.h>
#include <valgrind/memcheck.h>

void mark_secret(const void *start, size_t len) { VALGRIND_MAKE_MEM_UNDEFINED(start, len); }

void mark_public(const void *start, size_t len) { VALGRIND_MAKE_MEM_DEFINED(start, len); }
