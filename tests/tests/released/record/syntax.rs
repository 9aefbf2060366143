//! Turns the types, bounds and generics of rustdoc's JSON back into Rust's syntax.

use std::collections::BTreeMap;

use serde_json::Value;

/// The public path of each of our items, by the path at which it is defined.
pub type PublicPaths = BTreeMap<Vec<String>, String>;

/// Prints for a scope that has imported all of one module.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub krate: &'a Value,
    pub public_paths: &'a PublicPaths,
    pub module: &'a str,
    /// What to print for `Self`.
    pub self_type: &'a str,
    /// What to print for a lifetime that is left out.
    pub elided: Option<&'a str>,
}

/// The name and the contents of one of rustdoc's enum values.
pub fn tagged(value: &Value) -> (&str, &Value) {
    match value {
        Value::Object(object) => object.iter().next().map(|(tag, it)| (&**tag, it)).unwrap(),
        _ => (text(value), &Value::Null),
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

pub fn each(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}

pub fn join(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    Vec::from_iter(parts).join(separator)
}

pub fn definition(krate: &Value, id: &Value) -> Vec<String> {
    each(&krate["paths"][id.to_string()]["path"]).map(|part| text(part).into()).collect()
}

impl Printer<'_> {
    /// A path by which a dependent crate can name an item, if there is one.
    pub fn name(&self, id: &Value) -> Option<String> {
        let path = definition(self.krate, id);
        if let Some(public) = self.public_paths.get(&path) {
            let within = public.strip_prefix(self.module).and_then(|it| it.strip_prefix("::"));
            return Some(within.unwrap_or(public).into());
        }
        if self.krate["paths"][id.to_string()]["crate_id"] == 0 {
            return None;
        }
        // rustdoc tells only where another crate defines an item, which may be a private module.
        const IN_SCOPE: &str = "AsMut AsRef Box Clone Copy Debug Default Eq Fn FnMut FnOnce From Hash \
            Into IntoIterator Iterator Option Ord PartialEq PartialOrd Send Sized String Sync Vec";
        let path: Vec<_> = path.iter().map(String::as_str).collect();
        Some(match path[..] {
            ["core", "result", "Result"] => "Result".into(),
            ["core", "ffi", .., name] if name.starts_with("c_") => name.into(),
            ["core" | "alloc", .., name] if IN_SCOPE.split(' ').any(|it| it == name) => name.into(),
            ["core", "sync", "atomic", name] => format!("std::sync::atomic::{name}"),
            ["core" | "alloc" | "std", module, .., name] => format!("std::{module}::{name}"),
            ["cranelift_entity", "packed_option", _] => path.join("::"),
            ["serde_core", .., name] => format!("serde::{name}"),
            [krate, .., name] => format!("{krate}::{name}"),
            _ => return None,
        })
    }

    /// A path with its generic arguments, to which `more` are added.
    pub fn path(&self, path: &Value, more: &[String]) -> String {
        let name = self.name(&path["id"]).unwrap_or_else(|| panic!("{path} has no public name"));
        let function = &path["args"]["parenthesized"];
        if !function.is_null() {
            let inputs = join(each(&function["inputs"]).map(|it| self.plain().ty(it)), ", ");
            return format!("{name}({inputs}){}", self.plain().result(&function["output"]));
        }
        let arguments = &path["args"]["angle_bracketed"];
        let plain = each(&arguments["args"]).map(|argument| match tagged(argument) {
            ("lifetime", name) if name == "'_" => self.elided.unwrap_or("'_").into(),
            ("lifetime", name) => text(name).into(),
            ("const", constant) => text(&constant["expr"]).into(),
            (_, ty) => self.ty(ty),
        });
        let bound = each(&arguments["constraints"]).map(|it| {
            format!("{} = {}", text(&it["name"]), self.ty(&it["binding"]["equality"]["type"]))
        });
        match join(plain.chain(bound).chain(more.iter().cloned()), ", ") {
            arguments if arguments.is_empty() => name,
            arguments => format!("{name}<{arguments}>"),
        }
    }

    /// For the signature of a function type, whose elided lifetimes are its own.
    fn plain(&self) -> Self {
        Self { elided: None, ..*self }
    }

    pub fn ty(&self, ty: &Value) -> String {
        let (tag, it) = tagged(ty);
        let is_mutable = it["is_mutable"] == true;
        match tag {
            "generic" if it == "Self" => self.self_type.into(),
            "primitive" if it == "never" => "!".into(),
            "generic" | "primitive" => text(it).into(),
            "resolved_path" => self.path(it, &[]),
            "slice" => format!("[{}]", self.ty(it)),
            "array" => format!("[{}; {}]", self.ty(&it["type"]), text(&it["len"])),
            "tuple" if each(it).count() == 1 => format!("({},)", self.ty(&it[0])),
            "tuple" => format!("({})", join(each(it).map(|part| self.ty(part)), ", ")),
            "raw_pointer" => {
                format!("*{} {}", if is_mutable { "mut" } else { "const" }, self.ty(&it["type"]))
            }
            "borrowed_ref" => {
                let lifetime = it["lifetime"].as_str().or(self.elided).map(|it| format!("{it} "));
                let mutable = if is_mutable { "mut " } else { "" };
                format!("&{}{mutable}{}", lifetime.unwrap_or_default(), self.ty(&it["type"]))
            }
            "impl_trait" => format!("impl {}", self.bounds(it)),
            "dyn_trait" => {
                let traits = each(&it["traits"]).map(|bound| self.path(&bound["trait"], &[]));
                let parts: Vec<_> = traits.chain(it["lifetime"].as_str().map(From::from)).collect();
                let ty = format!("dyn {}", parts.join(" + "));
                if parts.len() > 1 { format!("({ty})") } else { ty }
            }
            "qualified_path" => {
                let (ty, of) = (self.ty(&it["self_type"]), self.path(&it["trait"], &[]));
                format!("<{ty} as {of}>::{}", text(&it["name"]))
            }
            "function_pointer" => {
                let (header, signature) = (&it["header"], &it["sig"]);
                let abi = match tagged(&header["abi"]).0 {
                    "Rust" => "",
                    "C" => "extern \"C\" ",
                    "System" => "extern \"system\" ",
                    other => panic!("the ABI {other} cannot be printed"),
                };
                let inputs = each(&signature["inputs"]).map(|input| self.plain().ty(&input[1]));
                let (inputs, result) =
                    (join(inputs, ", "), self.plain().result(&signature["output"]));
                let safety = if header["is_unsafe"] == true { "unsafe " } else { "" };
                format!("{safety}{abi}fn({inputs}){result}")
            }
            _ => panic!("the type {ty} cannot be printed"),
        }
    }

    /// ` -> Type`, or nothing.
    pub fn result(&self, ty: &Value) -> String {
        if ty.is_null() { String::new() } else { format!(" -> {}", self.ty(ty)) }
    }

    fn bounds(&self, bounds: &Value) -> String {
        let bound = |bound| match tagged(bound) {
            ("outlives", lifetime) => text(lifetime).into(),
            ("use", all) => {
                format!("use<{}>", join(each(all).map(|it| text(tagged(it).1).into()), ", "))
            }
            (_, it) if it["modifier"] == "maybe" => format!("?{}", self.path(&it["trait"], &[])),
            (_, it) => self.path(&it["trait"], &[]),
        };
        join(each(bounds).map(bound), " + ")
    }

    /// The declarations of generic parameters, with what a `where` clause says of them.
    pub fn parameters(&self, generics: &Value) -> Vec<String> {
        let declaration = |parameter: &Value| {
            let (name, (kind, it)) = (text(&parameter["name"]), tagged(&parameter["kind"]));
            let clauses = each(&generics["where_predicates"]).map(|it| &it["bound_predicate"]);
            let clauses = clauses.filter(|clause| clause["type"]["generic"] == name);
            let bounds = [it].into_iter().chain(clauses).map(|it| self.bounds(&it["bounds"]));
            match (kind, join(bounds.filter(|bounds| !bounds.is_empty()), " + ")) {
                ("const", _) => format!("const {name}: {}", self.ty(&it["type"])),
                (_, bounds) if bounds.is_empty() => name.into(),
                (_, bounds) => format!("{name}: {bounds}"),
            }
        };
        named_parameters(generics).map(declaration).collect()
    }
}

/// The generic parameters other than those that stand for an `impl Trait`.
pub fn named_parameters(generics: &Value) -> impl Iterator<Item = &Value> + Clone {
    each(&generics["params"]).filter(|it| it["kind"]["type"]["is_synthetic"] != true)
}
