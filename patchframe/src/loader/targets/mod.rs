//! What a model is to predict, made from labels and from timed events.

mod events;
mod multi_hot;
mod vocabulary;

pub use multi_hot::MultiHot;
pub use vocabulary::{TextLabels, Vocabulary};
