//! `iterator_types`, an array of enumerated attributes that custom syntax writes as strings.

use super::prelude::*;

impl AttrRule {
    /// The keywords in an array attribute of `op`, each of which must meet this rule.
    pub(super) fn keywords(self, op: Op<'_>, name: &str) -> Result<Vec<&'static str>> {
        let keyword = |item| self.keyword(item).filter(|_| self.admits(item));
        op.attr_as(name, |array| array.as_array()?.iter().map(keyword).collect())
    }

    pub(super) fn as_strings(self, op: Op<'_>, name: &str) -> Result<Attribute> {
        Attribute::array(self.keywords(op, name)?.into_iter().map(Attribute::string).collect())
    }
}

impl OpParser<'_, '_> {
    /// Reads a dictionary, or an alias of one, whose `iterator_types` are cases of `iterator`.
    pub(super) fn leading_dictionary(&mut self, iterator: AttrRule) -> Result<()> {
        let error = self.expected("a dictionary whose 'iterator_types' are \"parallel\" or \"reduction\"");
        let attribute = self.attribute()?;
        let case = |item: &Attribute| item.as_str().map_or(Some(item.clone()), |word| iterator.case(word));
        let Some(dictionary) = attribute.as_dictionary() else { return Err(error) };
        let cases = dictionary.get("iterator_types").and_then(|array| array.as_array()?.iter().map(case).collect());
        for (name, value) in dictionary.with("iterator_types", Attribute::array(cases.ok_or(error)?)?).entries() {
            self.set_attr(name, value.clone());
        }
        Ok(())
    }
}
