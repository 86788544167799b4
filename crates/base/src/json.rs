//! JSON whose bytes do not depend on which features of `serde_json` a program has switched on.
//!
//! The keys of a `serde_json::Value` come out sorted or in the order of insertion, as its feature
//! `preserve_order` decides. So a document is written straight from a struct.

use serde::Serialize;
use serde_json::ser::Formatter;
use std::io::{self, Write};

/// An object with each key on a line of its own, and each item of a list under one of those too.
pub fn one_item_to_a_line(document: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, Lines { depth: 0 });
    document.serialize(&mut serializer).expect("our documents have only text keys");
    bytes.push(b'\n');
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

struct Lines {
    /// How many objects and lists are open.
    depth: usize,
}

impl Lines {
    const IN_DOCUMENT: usize = 1;
    const IN_OUTER_LIST: usize = 2;

    fn write_if<W: ?Sized + Write>(&self, depth: usize, text: &str, out: &mut W) -> io::Result<()> {
        if self.depth == depth { out.write_all(text.as_bytes()) } else { Ok(()) }
    }
}

fn separate<W: ?Sized + Write>(out: &mut W, is_first: bool) -> io::Result<()> {
    if is_first { Ok(()) } else { out.write_all(b",") }
}

impl Formatter for Lines {
    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"{")
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        separate(out, first)?;
        self.write_if(Self::IN_DOCUMENT, "\n  ", out)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b":")?;
        self.write_if(Self::IN_DOCUMENT, " ", out)
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.write_if(Self::IN_DOCUMENT, "\n", out)?;
        self.depth -= 1;
        out.write_all(b"}")
    }

    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"[")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        separate(out, first)?;
        self.write_if(Self::IN_OUTER_LIST, "\n    ", out)
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.write_if(Self::IN_OUTER_LIST, "\n  ", out)?;
        self.depth -= 1;
        out.write_all(b"]")
    }
}
