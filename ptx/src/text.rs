//! A formatting helper that the IR's text form and the emitter of LLVM's text share.

use std::fmt::{Display, from_fn};

/// The items with commas between them.
pub fn separated(items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    from_fn(move |f| {
        let mut items = items.clone().into_iter().enumerate();
        items.try_for_each(|(index, item)| write!(f, "{}{item}", if index > 0 { ", " } else { "" }))
    })
}
