//! The exercise's functions, under the names that it gives them.

/// A function that carries marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub(super) enum Function {
    Extracao,
    CriarCartoes,
    IniciarJogo,
    Posicao,
    Coluna,
    Linha,
    Diagonal,
    Cartao,
    Jogo,
    Atualizar,
    Ganhos,
}

impl Function {
    /// In the exercise's order.
    pub const ALL: [Self; 11] = [
        Self::Extracao,
        Self::CriarCartoes,
        Self::IniciarJogo,
        Self::Posicao,
        Self::Coluna,
        Self::Linha,
        Self::Diagonal,
        Self::Cartao,
        Self::Jogo,
        Self::Atualizar,
        Self::Ganhos,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Extracao => "extracao",
            Self::CriarCartoes => "criar_cartoes",
            Self::IniciarJogo => "iniciar_jogo",
            Self::Posicao => "posicao",
            Self::Coluna => "coluna",
            Self::Linha => "linha",
            Self::Diagonal => "diagonal",
            Self::Cartao => "cartao",
            Self::Jogo => "jogo",
            Self::Atualizar => "atualizar",
            Self::Ganhos => "ganhos",
        }
    }

    /// What the exercise gives for it, of 20 in all.
    pub fn marks(self) -> u32 {
        match self {
            Self::IniciarJogo | Self::Posicao | Self::Coluna | Self::Linha => 1,
            Self::Extracao | Self::CriarCartoes | Self::Diagonal | Self::Cartao => 2,
            Self::Atualizar | Self::Ganhos => 2,
            Self::Jogo => 4,
        }
    }

    /// The names of its results, in order. A single result needs none.
    pub fn results(self) -> &'static [&'static str] {
        match self {
            Self::IniciarJogo => &["M", "E"],
            Self::Posicao => &["M", "i", "j"],
            _ => &[""],
        }
    }
}

/// An Octave function of riffle's own, which takes the place of any of the same name.
#[derive(Clone, Copy)]
pub(super) struct StandIn {
    pub name: &'static str,
    pub source: &'static str,
}

macro_rules! stand_ins {
    ($folder:literal: $($name:literal),*) => {
        &[$(StandIn {
            name: $name,
            source: include_str!(concat!("octave/", $folder, "/", $name, ".m")),
        }),*]
    };
}

/// A right version of each function that another may call. Callers come before those they call.
/// They reach Octave's functions through `builtin`, since a student's helper may have any name.
pub(super) const RIGHT_VERSIONS: &[StandIn] = stand_ins!("stand_ins":
    "criar_cartoes", "extracao", "cartao", "diagonal", "linha", "coluna", "posicao");

/// `mostra` for a submission that has none.
pub(super) const SUPPLIED: &[StandIn] = stand_ins!("supplied": "mostra");
/// `mostra` for a submission that has its own.
pub(super) const SILENT: &[StandIn] = stand_ins!("silent": "mostra");

/// Octave's functions that wait for a person. These act as if Enter were pressed at once.
pub(super) const UNATTENDED: &[StandIn] =
    stand_ins!("unattended": "input", "kbhit", "keyboard", "pause");
