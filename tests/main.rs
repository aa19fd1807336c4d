//! The real binary, real components and real clients. One binary, because each link is slow.
