//! Which lines and functions of the source each edge runs, from a build's table of edges and its debug information.

use std::collections::HashMap;
use std::error::Error;
use std::fs::File;
use std::path::{Component, Path, PathBuf};

use elf::ElfStream;
use elf::abi::{SHF_COMPRESSED, STT_FUNC};
use elf::endian::NativeEndian;
use gimli::{Dwarf, EndianSlice};

use super::Edge;
use super::build::Module;
use crate::reply::site;

/// In lines. Code that lies further from a function's name is that of another, which was inlined into it.
const LONGEST_HEAD: u32 = 6;

type Elf = ElfStream<NativeEndian, File>;
type Fallible<T> = Result<T, Box<dyn Error>>;

#[derive(Debug)]
pub struct Function {
    pub name: String,
    /// A place in `SourceMap::files`.
    pub file: u32,
    pub line: u32,
    /// The next line that has code. An inlined copy of the function starts there.
    pub first_statement: u32,
}

/// It leaves out the system's headers.
#[derive(Debug, Default)]
pub struct SourceMap {
    pub files: Vec<PathBuf>,
    /// By file and line. All instances of a template are one.
    pub functions: Vec<Function>,
    /// File, line and an edge that runs it, in order.
    lines: Vec<(u32, u32, Edge)>,
}

/// A basic block, as the table of edges has it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Block {
    address: u64,
    edge: Edge,
    starts_function: bool,
}

impl SourceMap {
    pub(super) fn read(modules: &[Module]) -> Result<SourceMap, String> {
        let (mut map, mut numbers) = (SourceMap::default(), HashMap::new());
        for module in modules {
            let added = map.add(module, &mut numbers);
            added.map_err(|error| format!("cannot read {}: {error}", module.path))?;
        }
        if map.lines.is_empty() {
            return Err("it has no line numbers, as when a build strips its program".into());
        }
        map.lines.sort_unstable();
        map.lines.dedup();
        map.functions
            .sort_by_key(|it| (it.file, it.line, it.first_statement));
        map.functions.dedup_by_key(|it| (it.file, it.line));
        map.functions
            .iter_mut()
            .for_each(|it| it.name = readable(&it.name));
        Ok(map)
    }

    /// The edges that run any of these lines. One may come several times.
    pub fn edges(
        &self,
        file: u32,
        lines: std::ops::RangeInclusive<u32>,
    ) -> impl Iterator<Item = Edge> {
        let start = self
            .lines
            .partition_point(|it| (it.0, it.1) < (file, *lines.start()));
        let rest = self.lines[start..].iter();
        rest.take_while(move |it| it.0 == file && it.1 <= *lines.end())
            .map(|it| it.2)
    }

    /// Each line that has code, with whether any of its edges is reached.
    pub fn lines(
        &self,
        is_reached: impl Fn(Edge) -> bool,
    ) -> impl Iterator<Item = ((u32, u32), bool)> {
        let lines = self.lines.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
        lines.map(move |all| ((all[0].0, all[0].1), all.iter().any(|it| is_reached(it.2))))
    }

    pub fn has_run(&self, function: &Function, is_reached: impl Fn(Edge) -> bool) -> bool {
        self.edges(function.file, function.line..=function.first_statement)
            .any(is_reached)
    }

    fn add(&mut self, module: &Module, numbers: &mut HashMap<PathBuf, u32>) -> Fallible<()> {
        let mut elf = Elf::open_stream(File::open(&module.path)?)?;
        let (blocks, symbols) = (blocks(&mut elf, module)?, symbols(&mut elf)?);
        let sections =
            gimli::DwarfSections::load(|id| section(&mut elf, id.name()).map(|it| it.1))?;
        let dwarf: Dwarf<_> = sections.borrow(|bytes| EndianSlice::new(bytes, gimli::NativeEndian));
        let mut units = dwarf.units();
        while let Some(header) = units.next()? {
            let unit = dwarf.unit(header)?;
            let Some(program) = unit.line_program.clone() else {
                continue;
            };
            let mut files = Vec::new();
            for index in 0..=program.header().file_names().len() as u64 {
                let path = program
                    .header()
                    .file(index)
                    .map(|entry| -> Fallible<PathBuf> {
                        let mut path = PathBuf::from(
                            unit.comp_dir
                                .map_or("".into(), |it| it.to_string_lossy())
                                .as_ref(),
                        );
                        for part in entry
                            .directory(program.header())
                            .into_iter()
                            .chain([entry.path_name()])
                        {
                            path.push(dwarf.attr_string(&unit, part)?.to_string_lossy().as_ref());
                        }
                        Ok(without_dots(&path))
                    });
                let own = path
                    .transpose()?
                    .filter(|it| !site::is_system_source(&it.to_string_lossy()));
                files.push(own.map(|path| {
                    *numbers.entry(path).or_insert_with_key(|path| {
                        self.files.push(path.clone());
                        self.files.len() as u32 - 1
                    })
                }));
            }
            self.add_rows(program.rows(), &files, &blocks, &symbols)?;
        }
        Ok(())
    }

    /// Code belongs to the block that starts last before it, within one function.
    fn add_rows<R: gimli::Reader>(
        &mut self,
        mut rows: gimli::LineRows<R, gimli::IncompleteLineProgram<R>>,
        files: &[Option<u32>],
        blocks: &[Block],
        symbols: &HashMap<u64, (u64, String)>,
    ) -> Fallible<()> {
        // The next block, and where the function at hand ends.
        let (mut next, mut end, mut is_in_own_function) = (None, 0, false);
        let mut is_dropped = None;
        while let Some((_, row)) = rows.next_row()? {
            let address = row.address();
            if row.end_sequence() {
                (next, end, is_dropped) = (None, 0, None);
                continue;
            }
            // The rows of a function that the linker has dropped start at no symbol.
            if *is_dropped.get_or_insert_with(|| !symbols.contains_key(&address)) {
                continue;
            }
            let file = files.get(row.file_index() as usize).copied().flatten();
            let line = row.line().map_or(0, |line| line.get() as u32);
            let next =
                next.get_or_insert_with(|| blocks.partition_point(|it| it.address < address));
            while let Some(block) = blocks.get(*next).filter(|it| it.address <= address) {
                *next += 1;
                if let Some((size, name)) = block
                    .starts_function
                    .then(|| symbols.get(&block.address))
                    .flatten()
                {
                    (end, is_in_own_function) = (block.address + size, file.is_some() && line > 0);
                    let function = |file| Function {
                        name: name.clone(),
                        file,
                        line,
                        first_statement: line,
                    };
                    self.functions
                        .extend(file.filter(|_| line > 0).map(function));
                }
            }
            let Some(file) = file.filter(|_| line > 0 && address < end) else {
                continue;
            };
            let entry = (file, line, blocks[*next - 1].edge);
            if self.lines.last() != Some(&entry) {
                self.lines.push(entry);
            }
            if let Some(own) = self
                .functions
                .last_mut()
                .filter(|it| is_in_own_function && it.file == file)
                && line > own.line
                && (own.first_statement == own.line || line < own.first_statement)
                && line - own.line <= LONGEST_HEAD
            {
                own.first_statement = line;
            }
        }
        Ok(())
    }
}

/// Its address and bytes, which are empty if the file lacks it.
fn section(elf: &mut Elf, name: &str) -> Fallible<(u64, Vec<u8>)> {
    let Some(&header) = elf.section_header_by_name(name)? else {
        return Ok((0, Vec::new()));
    };
    if header.sh_flags & u64::from(SHF_COMPRESSED) != 0 {
        return Err("its debug information is compressed; build it without -gz".into());
    }
    Ok((header.sh_addr, elf.section_data(&header)?.0.to_vec()))
}

/// In order of address.
fn blocks(elf: &mut Elf, module: &Module) -> Fallible<Vec<Block>> {
    let (start, table) = section(elf, "__sancov_pcs")?;
    let words = table.as_chunks().0.iter();
    let mut words = Vec::from_iter(words.map(|&word| u64::from_ne_bytes(word)));
    // In a library, the loader fills the addresses in.
    if let Some(&header) = elf.section_header_by_name(".rela.dyn")? {
        let relocations = Vec::from_iter(elf.section_data_as_relas(&header)?);
        let symbols = elf.dynamic_symbol_table()?;
        for relocation in relocations.iter().filter(|it| it.r_offset >= start) {
            if let Some(word) = words.get_mut((relocation.r_offset - start) as usize / 8) {
                let symbol = symbols
                    .as_ref()
                    .and_then(|it| it.0.get(relocation.r_sym as usize).ok());
                *word = symbol
                    .map_or(0, |it| it.st_value)
                    .wrapping_add_signed(relocation.r_addend);
            }
        }
    }
    if words.len() != 2 * module.edges {
        return Err("it has changed since it ran".into());
    }
    let block = |(number, &[address, flags]): (usize, &[u64; 2])| Block {
        address,
        edge: (module.offset + number) as Edge,
        starts_function: flags & 1 != 0,
    };
    let mut blocks = Vec::from_iter(words.as_chunks().0.iter().enumerate().map(block));
    blocks.sort_unstable();
    Ok(blocks)
}

/// The size and the mangled name of the function at each address.
fn symbols(elf: &mut Elf) -> Fallible<HashMap<u64, (u64, String)>> {
    let Some((symbols, names)) = elf.symbol_table()? else {
        return Ok(HashMap::new());
    };
    let functions = symbols
        .iter()
        .filter(|it| it.st_symtype() == STT_FUNC && it.st_size > 0);
    let named = functions.map(|it| {
        Ok((
            it.st_value,
            (it.st_size, names.get(it.st_name as usize)?.to_owned()),
        ))
    });
    named.collect()
}

fn readable(mangled: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_return_type();
    let symbol = mangled
        .starts_with("_Z")
        .then(|| cpp_demangle::Symbol::new(mangled).ok());
    let demangled = symbol
        .flatten()
        .and_then(|it| it.demangle_with_options(&options).ok());
    site::function_name(demangled.as_deref().unwrap_or(mangled))
}

/// Resolves `.` and `..` by the text alone, since the source may be gone.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}
