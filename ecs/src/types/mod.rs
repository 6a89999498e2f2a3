//! What is known of a type before any world holds it.
//!
//! Generic code ends here. It makes one [`Descriptor`](descriptor::Descriptor) for each type, and the cold code of the
//! later layers works from that, so a user's crate does not compile that code again for each of its types.

#[allow(unsafe_code)]
pub(crate) mod clones;
#[forbid(unsafe_code)]
pub(crate) mod codec;
#[allow(unsafe_code)]
pub(crate) mod component_type;
#[allow(unsafe_code)]
pub(crate) mod descriptor;
#[forbid(unsafe_code)]
pub(crate) mod entity;
#[allow(unsafe_code)]
pub(crate) mod looks;
#[allow(unsafe_code)]
pub(crate) mod maker;
#[forbid(unsafe_code)]
pub(crate) mod scalar;
#[forbid(unsafe_code)]
pub(crate) mod short_text;
