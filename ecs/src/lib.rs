//! An entity component system.
