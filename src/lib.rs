//! Write a kernel once, and run it on any device.
