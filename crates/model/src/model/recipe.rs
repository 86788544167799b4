//! Models with flags, so that a command line or a trace can say which one it means.

use super::Model;
use riffle_base::Flags;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::text::listed;
use riffle_base::{Error, Result};
use serde::Serialize;
use std::sync::Arc;

type Make = dyn Fn(&Flags) -> Result<Model> + Send + Sync;

/// A family of models: a name, flags, planted faults, and a function that makes one.
#[derive(Clone)]
pub struct Recipe {
    #[doc(hidden)]
    pub name: String,
    #[doc(hidden)]
    pub about: String,
    #[doc(hidden)]
    pub flags: Vec<Flag>,
    #[doc(hidden)]
    pub faults: Vec<Fault>,
    make: Arc<Make>,
    complete: fn(Flags) -> Result<Flags>,
    spell_out: fn(Flags) -> Result<Flags>,
}

#[derive(Clone, Serialize)]
#[doc(hidden)]
pub struct Flag {
    pub name: &'static str,
    pub default: Option<String>,
    pub about: &'static str,
}

#[derive(Clone, Serialize)]
#[doc(hidden)]
pub struct Fault {
    pub name: &'static str,
    pub about: &'static str,
}

impl Recipe {
    /// A recipe with no flags or faults yet.
    pub fn new(
        name: impl Into<String>,
        about: impl Into<String>,
        make: impl Fn(&Flags) -> Result<Model> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            about: about.into(),
            flags: Vec::new(),
            faults: Vec::new(),
            make: Arc::new(make),
            complete: Ok,
            spell_out: Ok,
        }
    }

    /// Adds the flag `--name`, with a default.
    #[must_use]
    pub fn flag(mut self, name: &'static str, default: impl ToString, about: &'static str) -> Self {
        self.flags.push(Flag { name, default: Some(default.to_string()), about });
        self
    }

    /// Adds the flag `--name`, which may be left out.
    #[must_use]
    pub fn optional_flag(mut self, name: &'static str, about: &'static str) -> Self {
        self.flags.push(Flag { name, default: None, about });
        self
    }

    /// Adds a fault that `--fault name` plants.
    #[must_use]
    pub fn fault(mut self, name: &'static str, about: &'static str) -> Self {
        self.faults.push(Fault { name, about });
        self
    }

    /// Has `complete` rewrite the flags before each model is made, so that they alone can make it
    /// again. Traces store the result.
    #[must_use]
    #[doc(hidden)]
    pub fn completing_flags(self, complete: fn(Flags) -> Result<Flags>) -> Self {
        Self { complete, ..self }
    }

    /// The name that commands and traces use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the model is, in a line.
    pub fn about(&self) -> &str {
        &self.about
    }

    /// Makes the model for `given`, with defaults for the flags left out.
    pub fn model(&self, given: &Flags) -> Result<Model> {
        let flags = (self.complete)(self.with_defaults(given)?)?;
        let mut model = (self.make)(&flags)?;
        if let Some(fault) = flags.fault() {
            let planted = phrase!("fault {fault}", fault);
            model.scope = if model.scope.is_empty() {
                planted
            } else {
                Phrase::joined([model.scope, planted], ", ")
            };
        }
        Ok(Model { name: self.name.clone(), flags: flags.into(), ..model })
    }

    fn with_defaults(&self, given: &Flags) -> Result<Flags> {
        self.validate(given)?;
        let mut flags = given.clone();
        for flag in &self.flags {
            if let Some(default) = &flag.default
                && flags.get(flag.name).is_none()
            {
                flags = flags.with(flag.name, default);
            }
        }
        Ok(flags)
    }

    /// For a recipe whose flags have defaults or spellings that only its own code knows.
    #[doc(hidden)]
    pub fn spelling(self, spell_out: fn(Flags) -> Result<Flags>) -> Self {
        Self { spell_out, ..self }
    }

    /// `given` in one spelling, so that flags which mean the same are equal.
    #[doc(hidden)]
    pub fn spelt_out(&self, given: &Flags) -> Result<Flags> {
        let mut flags = self.with_defaults(given)?;
        let as_number = |text: &str| text.trim().parse::<u64>().ok();
        for flag in &self.flags {
            let is_numeric = flag.default.as_deref().and_then(as_number).is_some();
            if is_numeric && let Some(number) = flags.get(flag.name).and_then(as_number) {
                flags = flags.with(flag.name, number);
            }
        }
        (self.spell_out)(flags)
    }

    /// Refuses a flag or a fault that the recipe does not have.
    #[doc(hidden)]
    pub fn validate(&self, given: &Flags) -> Result<()> {
        for (name, value) in given.iter() {
            if name == "fault" {
                self.choice("fault", value, self.faults.iter().map(|fault| fault.name))?;
            } else {
                self.choice("flag", name, self.flags.iter().map(|flag| flag.name))?;
            }
        }
        Ok(())
    }

    #[doc(hidden)]
    pub fn has_flag(&self, name: &str) -> bool {
        self.flags.iter().any(|flag| flag.name == name)
    }

    fn choice<'a>(
        &self,
        what: &str,
        given: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let known: Vec<&str> = known.collect();
        let advice = match known[..] {
            _ if known.contains(&given) => return Ok(()),
            [] => "it has none".to_owned(),
            _ => format!("choose {}", listed(known, "or")),
        };
        Err(Error::input(format!("{} has no {what} '{given}': {advice}", self.name)))
    }
}

impl From<Model> for Recipe {
    fn from(model: Model) -> Self {
        Self::new(model.name.clone(), model.scope.to_string(), move |_| Ok(model.clone()))
    }
}
