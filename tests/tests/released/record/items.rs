//! Lists the public items in rustdoc's JSON, as calls of the macros in `rust_items.rs`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::syntax::{Printer, PublicPaths, definition, each, join, named_parameters, tagged, text};

/// Traits that the compiler implements by itself, and that programs do not rely on or cannot name.
const IGNORED_TRAITS: &str =
    "Freeze RefUnwindSafe StructuralPartialEq TrivialClone Unpin UnsafeUnpin UnwindSafe";

/// An item under one of its public names.
struct Export<'a> {
    module: String,
    name: &'a str,
    /// Null for an item of another crate.
    item: &'a Value,
}

/// The text of a `rust.rs`, with one block for each public module of `crates`.
pub fn list(crates: &[Value], reexported: &[Value]) -> String {
    let exports: Vec<_> = crates.iter().map(|krate| exports(krate, reexported)).collect();
    let mut public_paths = PublicPaths::new();
    for (krate, exports) in crates.iter().zip(&exports) {
        for Export { module, name, item } in exports.iter().filter(|it| !it.item.is_null()) {
            let path = definition(krate, &item["id"]);
            // Of several names, the item's own is preferred to an alias.
            if path.last().is_some_and(|own| own == name) || !public_paths.contains_key(&path) {
                public_paths.insert(path, format!("{module}::{name}"));
            }
        }
    }

    let mut output = String::from("// Recorded from the release; see ../record/mod.rs.\n");
    for (krate, exports) in crates.iter().zip(&exports) {
        for module in BTreeSet::from_iter(exports.iter().map(|export| &export.module)) {
            let printer = Printer {
                krate,
                public_paths: &public_paths,
                module,
                self_type: "Self",
                elided: None,
            };
            let mut block = Block::default();
            exports.iter().filter(|it| it.module == *module).for_each(|it| block.add(printer, it));
            output += &format!("\nconst _: () = {{\nuse ::{module}::*;\n{}}};\n", block.finish());
        }
    }
    output
}

fn item<'a>(krate: &'a Value, id: &Value) -> &'a Value {
    &krate["index"][id.to_string()]
}

fn exports<'a>(krate: &'a Value, reexported: &'a [Value]) -> Vec<Export<'a>> {
    let members = |krate, module: &'a Value| {
        each(&module["inner"]["module"]["items"]).map(move |id| item(krate, id))
    };
    let root = item(krate, &krate["root"]);
    let (mut exports, mut modules) = (Vec::new(), vec![(text(&root["name"]).to_owned(), root)]);
    while let Some((module, contents)) = modules.pop() {
        for member in members(krate, contents) {
            let import = &member["inner"]["use"];
            let (name, target) = match import.is_null() {
                true => (text(&member["name"]), member),
                false => (text(&import["name"]), item(krate, &import["id"])),
            };
            if import["is_glob"] == true && target.is_null() {
                let mut roots = reexported.iter().map(|other| (other, item(other, &other["root"])));
                let (other, root) = roots.find(|(_, root)| root["name"] == name).expect(name);
                let names = members(other, root).filter(|it| it["inner"]["extern_crate"].is_null());
                let names = names.filter_map(|it| it["name"].as_str());
                exports.extend(names.map(|name| Export {
                    module: module.clone(),
                    name,
                    item: &Value::Null,
                }));
            } else if import["is_glob"] == true {
                modules.push((module.clone(), target));
            } else if !target["inner"]["module"].is_null() {
                modules.push((format!("{module}::{name}"), target));
            } else {
                exports.push(Export { module: module.clone(), name, item: target });
            }
        }
    }
    exports.sort_by_key(|export| export.name);
    exports
}

/// The record of one module.
#[derive(Default)]
struct Block {
    lines: Vec<String>,
    /// Lists that are shared by many items, by the text before and after them.
    lists: BTreeMap<(String, &'static str), BTreeSet<String>>,
}

impl Block {
    fn add_to_list(&mut self, start: String, end: &'static str, entry: String) {
        self.lists.entry((start, end)).or_default().insert(entry);
    }

    fn finish(self) -> String {
        let lists =
            self.lists.into_iter().map(|((start, end), all)| start + &join(all, ", ") + end);
        self.lines.into_iter().chain(lists).map(|line| wrap(&line)).collect()
    }

    fn add(&mut self, printer: Printer, &Export { name, item, .. }: &Export) {
        let (kind, inner) = if item.is_null() { ("", item) } else { tagged(&item["inner"]) };
        let generics = printer.parameters(&inner["generics"]).join(", ");
        let arguments = named_parameters(&inner["generics"]).map(|it| text(&it["name"]).to_owned());
        let ty = format!("{name}<{}>", join(arguments, ", ")).replace("<>", "");
        let printer = Printer { self_type: &ty, ..printer };
        let is_open = each(&item["attrs"]).any(|attribute| attribute == "non_exhaustive");
        match kind {
            "" | "macro" => self.add_to_list(
                format!("use ::{}::{{", printer.module),
                "};",
                format!("{name} as _"),
            ),
            "constant" | "static" => self.constant(printer, name, inner),
            "function" => self.function(printer, name, inner, &Value::Null),
            "type_alias" => self
                .lines
                .push(format!("alias!([{generics}] {ty} = {});", printer.ty(&inner["type"]))),
            "trait" => self.implementable(printer, name, inner),
            // A second name of a type, as bindgen gives to most enums.
            _ if printer.name(&item["id"]).is_some_and(|own| own != name) => {
                let own = printer.name(&item["id"]).unwrap();
                self.lines.push(format!("alias!([{generics}] {ty} = {own}{});", &ty[name.len()..]));
            }
            "struct" | "union" => {
                let (fields, has_private) =
                    fields(printer, if kind == "union" { inner } else { tagged(&inner["kind"]).1 });
                let fields =
                    join(fields.into_iter().map(|(name, ty)| format!("{name}: {ty}")), ", ");
                let rest = if is_open || has_private || kind == "union" { " .." } else { "" };
                self.lines.push(
                    format!("fields!([{generics}] {ty} {{ {fields} }}{rest});")
                        .replace("{  }", "{}"),
                );
                self.impls(printer, inner);
            }
            "enum" => {
                let variants = each(&inner["variants"])
                    .map(|id| variant(printer, self::item(printer.krate, id)));
                let (variants, rest) = (join(variants, ", "), if is_open { " .." } else { "" });
                self.lines.push(format!("variants!([{generics}] {ty} {{ {variants} }}{rest});"));
                self.impls(printer, inner);
            }
            _ => panic!("{name} is a {kind}, which cannot be recorded"),
        }
    }

    fn constant(&mut self, printer: Printer, path: &str, constant: &Value) {
        let ty = Printer { elided: Some("'static"), ..printer }.ty(&constant["type"]);
        self.add_to_list(format!("constants!({ty}: "), ");", path.into());
    }

    /// `of_impl` are the generics of the impl that a method is in.
    fn function(&mut self, printer: Printer, path: &str, function: &Value, of_impl: &Value) {
        let (header, signature) = (&function["header"], &function["sig"]);
        let mut generics =
            [of_impl, &function["generics"]].map(|it| printer.parameters(it)).concat();
        // `self` becomes a plain parameter, so the lifetime that a result takes from it needs a name.
        let receiver = &signature["inputs"][0];
        let own = &receiver[1]["borrowed_ref"];
        let elided = (receiver[0] == "self" && !own.is_null())
            .then(|| own["lifetime"].as_str().unwrap_or("'this"));
        let result = Printer { elided, ..printer }.result(&signature["output"]);
        let elided = elided.filter(|_| result.contains("'this"));
        generics.extend(elided.map(String::from));
        generics.sort_by_key(|parameter| !parameter.starts_with('\''));

        let parameters = each(&signature["inputs"]).zip('a'..).map(|(input, name)| {
            let elided = elided.filter(|_| input[0] == "self");
            format!("{name}: {}", Printer { elided, ..printer }.ty(&input[1]))
        });
        let types = named_parameters(&function["generics"]).map(|it| text(&it["name"]).to_owned());
        let types = format!("::<{}>", join(types.filter(|it| !it.starts_with('\'')), ", "))
            .replace("::<>", "");
        let qualifiers =
            ["const", "unsafe"].into_iter().filter(|it| header[format!("is_{it}")] == true);
        let qualifiers: String = qualifiers.flat_map(|it| [it, " "]).collect();
        let (generics, parameters) = (generics.join(", "), join(parameters, ", "));
        self.lines.push(format!(
            "function!({path}{types}: [{generics}] {qualifiers}({parameters}){result});"
        ));
    }

    fn implementable(&mut self, printer: Printer, name: &str, definition: &Value) {
        let printer = Printer { self_type: "Self", ..printer };
        let method = |id| {
            let method = item(printer.krate, id);
            let (name, function) = (text(&method["name"]), &method["inner"]["function"]);
            assert!(!function.is_null(), "{name} is not a method, and cannot be recorded");
            let parameters = each(&function["sig"]["inputs"]).map(|input| {
                format!(
                    "{}: {}",
                    if input[0] == "self" { "self" } else { "_" },
                    printer.ty(&input[1])
                )
            });
            let safety = if function["header"]["is_unsafe"] == true { "unsafe " } else { "" };
            let result = printer.result(&function["sig"]["output"]);
            format!("{safety}fn {name}({}){result};", join(parameters, ", "))
        };
        let safety = if definition["is_unsafe"] == true { "unsafe" } else { "" };
        let methods = join(each(&definition["items"]).map(method), " ");
        self.lines.push(format!("implementable!([{safety}] {name} {{ {methods} }});"));
    }

    /// Adds a type's methods and constants, and the traits that it implements.
    fn impls(&mut self, printer: Printer, of_type: &Value) {
        let mut traits = BTreeMap::<_, BTreeSet<_>>::new();
        for id in each(&of_type["impls"]) {
            let block = &item(printer.krate, id)["inner"]["impl"];
            if block["is_negative"] == true || !block["blanket_impl"].is_null() {
                continue;
            }
            let (ty, implemented) = (printer.ty(&block["for"]), &block["trait"]);
            let printer = Printer { self_type: &ty, ..printer };
            let members = each(&block["items"]).map(|id| item(printer.krate, id));
            let members = members
                .filter(|it| !it.is_null())
                .map(|it| (text(&it["name"]), tagged(&it["inner"])));
            if implemented.is_null() {
                for (name, (kind, inner)) in members {
                    let path = format!("{}::{name}", ty.split('<').next().unwrap());
                    match kind {
                        "function" => self.function(printer, &path, inner, &block["generics"]),
                        _ => self.constant(printer, &path, inner),
                    }
                }
            } else if printer.name(&implemented["id"]).is_some_and(|name| {
                !IGNORED_TRAITS.split(' ').any(|it| name.rsplit("::").next() == Some(it))
            }) {
                let types = members.filter(|(_, (kind, _))| *kind == "assoc_type");
                let types: Vec<_> = types
                    .map(|(name, (_, it))| format!("{name} = {}", printer.ty(&it["type"])))
                    .collect();
                let generics = printer.parameters(&block["generics"]).join(", ");
                let bound =
                    Printer { elided: Some("'static"), ..printer }.path(implemented, &types);
                traits.entry((generics, ty)).or_default().insert(bound);
            }
        }
        for ((generics, ty), traits) in traits {
            self.add_to_list(
                format!("implements!([{generics}] ({}) for ", join(traits, " + ")),
                ");",
                ty,
            );
        }
    }
}

/// The name and the type of each public field, and whether there are others. `shape` is the list of
/// a tuple, or holds the list of named fields.
fn fields(printer: Printer, shape: &Value) -> (Vec<(String, String)>, bool) {
    let ids = each(if shape.is_array() { shape } else { &shape["fields"] });
    let has_private = shape["has_stripped_fields"] == true || ids.clone().any(Value::is_null);
    let fields = ids.filter(|id| !id.is_null()).map(|id| item(printer.krate, id));
    let fields =
        fields.map(|it| (text(&it["name"]).into(), printer.ty(&it["inner"]["struct_field"])));
    (fields.collect(), has_private)
}

fn variant(printer: Printer, variant: &Value) -> String {
    let (name, (kind, shape)) =
        (text(&variant["name"]), tagged(&variant["inner"]["variant"]["kind"]));
    let fields = fields(printer, shape).0.into_iter();
    match kind {
        "plain" => name.into(),
        "tuple" => format!("{name}({})", join(fields.map(|(_, ty)| ty), ", ")),
        _ => {
            format!("{name} {{ {} }}", join(fields.map(|(name, ty)| format!("{name}: {ty}")), ", "))
        }
    }
}

/// Breaks a line after commas and semicolons, to keep it near 100 columns.
fn wrap(line: &str) -> String {
    let (mut text, mut column) = (String::new(), 0);
    for part in line.split_inclusive([',', ';']) {
        if column > 0 && column + part.len() > 100 {
            text += "\n   ";
            column = 3;
        }
        text += part;
        column += part.len();
    }
    text + "\n"
}
