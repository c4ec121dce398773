// The workloads' constants, as in alpaka-cli/src/workload. This is both C++ and OpenCL C.
#define STREAM_SCALAR 0.4
#define DOT_CHUNK 16384
#define HEAT_RATE 0.1f
#define SOFTENING 0.01f
#define INTEREST 0.02f
#define VOLATILITY 0.3f
#define ESCAPE_LIMIT 256
#define BINS 256
