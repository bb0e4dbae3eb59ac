//! A graph in the format GraphML, as rows of edges and a list of nodes.

use krab_core::Error;
use krab_core::plugin::memory::{FixedMap, Memory};

use super::budget::FileBudget;
use super::lines::Lines;
use super::row::Row;
use super::source::{DeclaredNodes, RowSource};
use super::xml::{Tag, XmlFile, XmlItem};
use crate::base::{excerpt, name_list};
use crate::layout::{Column, escaped};

/// The memory of a node or a key, apart from its letters.
const BYTES_PER_NAME: usize = 96;

pub(super) struct GraphmlRows<'a> {
    xml: XmlFile,
    /// For the id of each key of edges, its index in `defaults`.
    keys: FixedMap<String, usize>,
    defaults: Vec<String>,
    /// The names of the data of nodes, which are not read.
    node_data: Vec<String>,
    nodes: Vec<String>,
    is_network_directed: bool,
    are_edges_directed: bool,
    /// An undirected edge gives two edges in a directed network.
    mirror_image: Option<Row>,
    /// How many graphs and nodes are open. A node may hold a graph of its own.
    open_elements: usize,
    bytes: usize,
    budget: FileBudget<'a>,
}

pub(super) fn is_graphml(lines: &Lines) -> bool {
    let mut texts = lines.head.iter().map(|line| line.text.trim()).filter(|text| !text.is_empty());
    texts.clone().next().is_some_and(|first| first.starts_with('<'))
        && texts.any(|text| text.contains("<graphml"))
}

impl<'a> GraphmlRows<'a> {
    /// Reads up to the start of the graph, and gives a header too. An attribute with the name of one of the
    /// `reserved` columns gets a suffix.
    pub(super) fn open(
        lines: Lines,
        is_network_directed: bool,
        reserved: &[Column],
        memory: &'a Memory,
    ) -> Result<(Self, Row), Error> {
        let mut rows = Self {
            budget: FileBudget::new(memory, &lines.path),
            xml: XmlFile::new(lines),
            keys: FixedMap::default(),
            defaults: Vec::new(),
            node_data: Vec::new(),
            nodes: Vec::new(),
            is_network_directed,
            are_edges_directed: true,
            mirror_image: None,
            open_elements: 1,
            bytes: 0,
        };
        let mut header = Row::from_cells(0, ["from", "to"].iter());
        rows.xml.next_child()?;
        while let Some(tag) = rows.xml.next_child()? {
            match &*tag.name {
                "key" => rows.read_key(&tag, reserved, &mut header)?,
                "graph" => {
                    rows.are_edges_directed = tag.attribute("edgedefault") != Some("undirected");
                    return Ok((rows, header));
                }
                _ => _ = rows.xml.rest_of_element()?,
            }
        }
        Err(rows.xml.refuse("it has no `graph` element; check that it is whole"))
    }

    fn read_key(&mut self, key: &Tag, reserved: &[Column], header: &mut Row) -> Result<(), Error> {
        let (id, mut default) = (self.require(key, "id")?, String::new());
        while let Some(child) = self.xml.next_child()? {
            let text = self.xml.rest_of_element()?;
            if child.name == "default" {
                default = text;
            }
        }
        // Keys without a name are for drawing, as in yEd.
        let Some(name) = key.attribute("attr.name") else { return Ok(()) };
        self.claim(id.len() + name.len() + default.len())?;
        match key.attribute("for") {
            Some("node") => self.node_data.push(name.to_owned()),
            Some("edge" | "all") | None => {
                let suffix = if reserved.iter().any(|column| column.is_called(name)) {
                    "_attribute"
                } else {
                    ""
                };
                let name = &*format!("{name}{suffix}");
                // networkx writes a key for each type that an attribute has, such as 1 and 1.5.
                let known = header.cells().take(1000).skip(2).position(|other| other == name);
                self.keys.insert(id.to_owned(), known.unwrap_or(self.defaults.len()));
                if known.is_none() {
                    header.push(name);
                    self.defaults.push(default);
                }
            }
            Some(_) => {}
        }
        Ok(())
    }

    fn read_edge(&mut self, edge: &Tag, row: &mut Row) -> Result<(), Error> {
        row.clear();
        row.line = self.xml.line();
        for end in ["source", "target"] {
            row.push_text(&escaped(self.require(edge, end)?, false));
        }
        let mut values = self.defaults.clone();
        while let Some(child) = self.xml.next_child()? {
            let text = self.xml.rest_of_element()?;
            if let Some(&index) = child.attribute("key").and_then(|key| self.keys.get(key)) {
                values[index] = text;
            }
        }
        values.iter().for_each(|value| row.push(value));
        let is_directed =
            edge.attribute("directed").map_or(self.are_edges_directed, |flag| flag == "true");
        if self.is_network_directed && !is_directed {
            self.mirror_image = row.reversed_edge();
        }
        Ok(())
    }

    fn require<'t>(&self, tag: &'t Tag, attribute: &str) -> Result<&'t str, Error> {
        let value = tag.attribute(attribute).filter(|value| !value.is_empty());
        value.ok_or_else(|| {
            self.xml.refuse(&format!("a `{}` has no `{attribute}`; add one", excerpt(&tag.name)))
        })
    }

    fn claim(&mut self, letters: usize) -> Result<(), Error> {
        self.bytes += BYTES_PER_NAME + letters;
        self.budget.cover(self.bytes)
    }
}

impl RowSource for GraphmlRows<'_> {
    fn next(&mut self, row: &mut Row) -> Result<bool, Error> {
        if let Some(image) = self.mirror_image.take() {
            *row = image;
            return Ok(true);
        }
        while let Some(item) = self.xml.next()? {
            let tag = match item {
                XmlItem::Start(tag) => tag,
                XmlItem::End => {
                    self.open_elements = self.open_elements.saturating_sub(1);
                    continue;
                }
                XmlItem::Text(_) => continue,
            };
            match &*tag.name {
                "graph" | "graphml" if self.open_elements == 0 => {
                    return Err(self.xml.refuse("a second graph starts; keep one in the file"));
                }
                "graph" => self.open_elements += 1,
                "node" => {
                    let id = escaped(self.require(&tag, "id")?, false).into_owned();
                    self.claim(id.len())?;
                    self.nodes.push(id);
                    self.open_elements += 1;
                }
                "edge" => return self.read_edge(&tag, row).map(|()| true),
                "hyperedge" => {
                    return Err(self
                        .xml
                        .refuse("a network has no hyperedges; give them with --groups"));
                }
                _ => _ = self.xml.rest_of_element()?,
            }
        }
        Ok(false)
    }

    fn note(&self) -> Option<String> {
        let names = name_list(self.node_data.iter().map(String::as_str));
        (!names.is_empty())
            .then(|| format!("the data of its nodes are left out: {names}; give those with --init"))
    }

    fn take_nodes(&mut self) -> DeclaredNodes {
        DeclaredNodes::Named(std::mem::take(&mut self.nodes))
    }
}
