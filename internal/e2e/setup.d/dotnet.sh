# The .NET SDK, for the C# handler and its sample.
conda_env dotnet dotnet-sdk=8
