[assembly: System.Runtime.CompilerServices.InternalsVisibleTo("Hiroba.Tests")]
