//! The report as one web page, with no script and nothing to fetch.
//!
//! A [`Gallery`] draws each launch's differences while its memory is at hand. At the end, [`page`]
//! fills the template `page.html` with those pictures and the words of the text report.

mod figure;
mod gallery;
mod page;

pub use gallery::Gallery;
pub use page::page;
