//! Constants of `str`, and slices of bytes as text. A `&str` is such a slice.

#![allow(missing_docs, reason = "the methods mirror std's")]

use super::compare::DevicePartialEq;
use super::iter::{Chars, Copied, DeviceIterator, chars};
use alpaka_macros::device;

/// `bytes` are whole characters of a text.
#[device]
#[twin(|_, args, _| Ok(args[0].clone()))]
fn text_of(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}

/// The parts of `text` between the characters for which `is_separator` holds.
#[device]
fn pieces(
    text: &str,
    is_separator: impl Fn(char) -> bool + Clone,
) -> impl DeviceIterator<Item = &str> + Clone {
    let (mut rest, mut has_ended) = (text.as_bytes(), false);
    std::iter::from_fn(move || {
        let (piece, mut len) = (rest, 0);
        for character in chars(piece) {
            if is_separator(character) {
                rest = &piece[len + character.len_utf8()..];
                return Some(text_of(&piece[..len]));
            }
            len += character.len_utf8();
        }
        rest = &piece[len..];
        (!std::mem::replace(&mut has_ended, true)).then_some(text_of(piece))
    })
}

#[device(extension = TextMethods)]
impl str {
    #[twin(|_, args, _| Ok(args[0].clone()))]
    fn as_bytes(&self) -> &[u8] {
        self.as_bytes()
    }

    fn len(&self) -> usize {
        self.as_bytes().len()
    }

    fn is_empty(&self) -> bool {
        self.as_bytes().is_empty()
    }

    fn bytes(&self) -> Copied<std::slice::Iter<'_, u8>> {
        self.as_bytes().iter().copied()
    }

    fn chars(&self) -> Chars<'_, u8> {
        chars(self.as_bytes())
    }

    fn starts_with(&self, pattern: impl TextPattern) -> bool {
        pattern.__starts(self.as_bytes())
    }

    fn ends_with(&self, pattern: impl TextPattern) -> bool {
        let start = self.len().checked_sub(pattern.__bytes());
        start.is_some_and(|start| pattern.__starts(&self.as_bytes()[start..]))
    }

    fn find(&self, pattern: impl TextPattern) -> Option<usize> {
        (0..=self.len()).find(|&start| pattern.__starts(&self.as_bytes()[start..]))
    }

    fn contains(&self, pattern: impl TextPattern) -> bool {
        self.find(pattern).is_some()
    }

    fn char_indices(&self) -> impl DeviceIterator<Item = (usize, char)> + Clone {
        self.chars().scan(0, |end: &mut usize, character| {
            *end += character.len_utf8();
            Some((*end - character.len_utf8(), character))
        })
    }

    fn strip_prefix(&self, pattern: impl TextPattern) -> Option<&str> {
        self.starts_with(pattern)
            .then(|| text_of(&self.as_bytes()[pattern.__bytes()..]))
    }

    fn strip_suffix(&self, pattern: impl TextPattern) -> Option<&str> {
        self.ends_with(pattern)
            .then(|| text_of(&self.as_bytes()[..self.len() - pattern.__bytes()]))
    }

    fn split_once(&self, pattern: impl TextPattern) -> Option<(&str, &str)> {
        let (before, rest) = self.as_bytes().split_at(self.find(pattern)?);
        Some((text_of(before), text_of(&rest[pattern.__bytes()..])))
    }

    fn split(&self, separator: char) -> impl DeviceIterator<Item = &str> + Clone {
        pieces(self, move |character| character == separator)
    }

    fn split_whitespace(&self) -> impl DeviceIterator<Item = &str> + Clone {
        pieces(self, |character| character.is_whitespace()).filter(|word| !word.is_empty())
    }

    fn split_ascii_whitespace(&self) -> impl DeviceIterator<Item = &str> + Clone {
        pieces(self, |character| character.is_ascii_whitespace()).filter(|word| !word.is_empty())
    }

    fn trim(&self) -> &str {
        let is_blank = |character: &char| character.is_whitespace();
        let start: usize = self
            .chars()
            .take_while(is_blank)
            .map(|blank| blank.len_utf8())
            .sum();
        let rest = &self.as_bytes()[start..];
        let excess: usize = chars(rest)
            .rev()
            .take_while(is_blank)
            .map(|blank| blank.len_utf8())
            .sum();
        text_of(&rest[..rest.len() - excess])
    }
}

#[device(builtin)]
#[diagnostic::on_unimplemented(
    message = "a kernel can search a text only for a `char` or a `&str`"
)]
pub trait TextPattern: Copy {
    fn __bytes(self) -> usize;

    /// `rest` is the end of a text, and may start inside a character.
    fn __starts(self, rest: &[u8]) -> bool;
}

#[device(builtin)]
impl TextPattern for &str {
    fn __bytes(self) -> usize {
        self.len()
    }

    fn __starts(self, rest: &[u8]) -> bool {
        rest.starts_with(self.as_bytes())
    }
}

#[device(builtin)]
impl TextPattern for char {
    fn __bytes(self) -> usize {
        self.len_utf8()
    }

    fn __starts(self, rest: &[u8]) -> bool {
        rest.first().is_some_and(|byte| byte.leading_ones() != 1)
            && chars(rest).next() == Some(self)
    }
}

#[device(extension = ByteSliceMethods)]
impl [u8] {
    fn is_ascii(&self) -> bool {
        self.iter().all(|byte| byte.is_ascii())
    }

    fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        self.len() == other.len()
            && self
                .iter()
                .zip(other)
                .all(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    fn make_ascii_lowercase(&mut self) {
        self.iter_mut().for_each(|byte| byte.make_ascii_lowercase());
    }

    fn make_ascii_uppercase(&mut self) {
        self.iter_mut().for_each(|byte| byte.make_ascii_uppercase());
    }

    fn trim_ascii_start(&self) -> &[u8] {
        &self[self
            .iter()
            .take_while(|byte| byte.is_ascii_whitespace())
            .count()..]
    }

    fn trim_ascii_end(&self) -> &[u8] {
        &self[..self
            .iter()
            .rposition(|byte| !byte.is_ascii_whitespace())
            .map_or(0, |last| last + 1)]
    }

    fn trim_ascii(&self) -> &[u8] {
        self.trim_ascii_start().trim_ascii_end()
    }
}

#[device(builtin)]
impl DevicePartialEq for str {
    fn eq(&self, other: &str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}
