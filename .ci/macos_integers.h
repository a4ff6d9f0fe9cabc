// In the place of glibc's definitions. On macOS, uint64_t is another type than size_t, so a call
// like std::min(a_size, an_offset) compiles on Linux and on Windows, but not there.
#define _BITS_STDINT_INTN_H
#define _BITS_STDINT_UINTN_H
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long long uint64_t;
