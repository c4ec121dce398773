//! The back ends of `alpaka`: one folder each, with the emitter apart from the driver calls.
